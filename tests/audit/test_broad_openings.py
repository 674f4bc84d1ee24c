from likewise.audit.job import audit


def test_a_blind_converter_and_a_loose_tolerance_are_found(suite_of):
    def through(command):
        return {"argv": ["total 1234"], "compare": {"stdout": {"through": command, "why": "w"}}}

    def picture(levels):
        return {"argv": ["P2 1 1 255 200"], "compare": {"stdout": {"as": "image", "tolerance": {"abs": levels}}}}

    suite = suite_of('echo "$1"', cases=[through("wc -c"), through("tr a-z A-Z"), picture(50), picture(2)])
    found = [[remark.kind for remark in remarks] for _, remarks in audit(suite, suite.cases, 1)[0]]
    assert found == [["broad-mask"], [], ["broad-tolerance"], []]

// Prints lcov from a folder that NODE_V8_COVERAGE has filled. It stands in for c8, so that tests need nothing from npm.
const fs = require("fs"), path = require("path"), url = require("url");

const folder = process.argv[2];
for (const name of fs.readdirSync(folder).filter((each) => each.endsWith(".json"))) {
  const scripts = JSON.parse(fs.readFileSync(path.join(folder, name))).result;
  for (const script of scripts.filter((each) => each.url.startsWith("file:"))) {
    const file = url.fileURLToPath(script.url), text = fs.readFileSync(file, "utf8");
    const ranges = script.functions.flatMap((each) => each.ranges); // each comes after those that hold it
    console.log(`SF:${file}`);
    for (const { functionName, ranges: [whole] } of script.functions.filter((each) => each.functionName)) {
      const line = text.slice(0, whole.startOffset).split("\n").length;
      console.log(`FN:${line},${functionName}\nFNDA:${whole.count},${functionName}`);
    }
    let start = 0;
    text.split("\n").forEach((line, index) => {
      const at = start + line.search(/\w/);
      const range = ranges.findLast((each) => each.startOffset <= at && at < each.endOffset);
      if (at >= start) console.log(`DA:${index + 1},${range.count}`);
      start += line.length + 1;
    });
    console.log("end_of_record");
  }
}

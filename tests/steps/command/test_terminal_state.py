import pytest

from likewise.steps.command.terminal_state import ScreenState


@pytest.mark.parametrize(
    ("printed", "left"),
    [
        ("^[1;31ma^[22;39m", ""),
        ("^[1;31ma^[00m^[4m", "underline"),
        ("^[38;5;0;48;2;1;4;7m", "background=48;2;1;4;7 foreground=38;5;0"),
        ("^[38:5:1m^[4:3m^[4:0m", "foreground=38;5;1"),
        ("^[?1049h^[?1h^=^[7m^[?1l^>^[?1049l", ""),
        ("^[?1049;2004h^[?7l", "-wrap alternate-screen bracketed-paste"),
        ("^[?47h^[?1047l^[?25l^[?12l^[?25h", ""),
        ("^[31m^7^[0m^8", "foreground=31"),
        ("^(0^[m", "charset=0"),
        ("^[2;10r", "scroll-region=2-10"),
        ("^[2;10r^[1;24r^[5 q^[0 q^[>4;2m^[4h^[4l", ""),
        ("^]11;#fff\a^]4;1;red\a^]104\a^]10;?\a", "palette=11;#fff"),
        ("^[?25l^[1m^[?1000h^c", ""),
        ("^[?25l^[1m^[!p", ""),
    ],
)
def test_only_state_that_outlasts_the_output_is_kept_however_it_arrives(printed, left):
    data = printed.replace("^", "\x1b").encode()
    for size in (1, 5, len(data)):
        screen = ScreenState(24)
        for at in range(0, len(data), size):
            screen.add(data[at : at + size])
        assert " ".join(screen.words()) == left

"""The monitor's keys, most useful first: the footer shows as many as fit, in this order."""

from textual.binding import Binding, BindingType

from rltui.ui.screen import fix_bindings

KEYS: list[BindingType] = [
    Binding("escape", "back", "back", tooltip="Clear the search or filter, or go back to the log"),
    *fix_bindings("Show that fix's diff and apply it, or copy its command"),
    Binding("R", "relaunch", "relaunch", tooltip="Fix and relaunch, after the checkpoint advice"),
    Binding("n", "match(1)", "next match", tooltip="Go to the next match"),
    Binding("e", "error(1)", "next error", tooltip="Go to the next error"),
    Binding("m", "view('metrics')", "metrics", tooltip="Chart the metrics; step time and ETA"),
    Binding("g", "view('machine')", "GPUs", tooltip="Show GPUs, host, processes and cluster"),
    Binding("slash", "search", "search", tooltip="Search the log, or the metrics' names"),
    Binding("q", "detach", "detach", tooltip="Detach; the job keeps running"),
    Binding("q", "leave", "quit"),
    Binding("s", "stop", "stop", tooltip="Stop the job; it asks first"),
    Binding("enter,space", "open_row", "open", tooltip="Fold or unfold a traceback, or show the line in full"),
    Binding("exclamation_mark", "findings", "findings", tooltip="List the findings and show one in full"),
    Binding("a", "actor", "actor", tooltip="Show one actor's lines"),
    Binding("f", "follow", "follow", tooltip="Follow the end of the log, or stop following"),
    Binding("p", "plan", "plan", tooltip="Open the launch in the plan screen"),
    Binding("c", "cause", "cause", tooltip="Go to the root cause"),
    Binding("N", "match(-1)", show=False, tooltip="Go to the previous match"),
    Binding("E", "error(-1)", show=False, tooltip="Go to the previous error"),
    Binding("y", "copy", "copy", tooltip="Copy the line"),
]

"""The plan screen's keys, most useful first: the footer shows as many as fit, in this order."""

from textual.binding import Binding, BindingType

from rltui.ui.screen import fix_bindings

KEYS: list[BindingType] = [
    Binding("escape", "clear_search", "all settings", tooltip="Clear the search"),
    *fix_bindings("Apply that fix of the selected finding, or copy its command"),
    Binding("w", "change_shared", "change shared", tooltip="Change the shared variable that the last edit left alone"),
    Binding("enter", "edit", "edit", tooltip="Edit the setting; the plan follows each keystroke"),
    Binding("n", "next_finding(1)", "next", tooltip="Select the next finding"),
    Binding("f", "fit", "fit", tooltip="Fit: find the least change that is valid and fits"),
    Binding("ctrl+s", "save", "save", tooltip="Save"),
    Binding("r", "run", "run", tooltip="Run it and open the monitor"),
    Binding("g", "gpus", "GPUs", tooltip="Choose GPUs, or other hardware to plan for"),
    Binding("d", "diff", "diff", tooltip="Show the unsaved edits as a diff"),
    Binding("m", "memory", "memory", tooltip="Explain memory: phases, parts and formulas"),
    Binding("u,ctrl+z", "undo", "undo", tooltip="Undo"),
    Binding("q", "leave", "quit", tooltip="Leave the plan; it asks about unsaved edits"),
    Binding("slash", "search", "search", tooltip="Search all of the trainer's keys"),
    Binding("exclamation_mark", "explain", "details", tooltip="Show the selected finding in full"),
    Binding("v", "supply", "supply", tooltip="Give a value to an unknown shell variable"),
    Binding("right,l,plus,space", "step(1)", "step", key_display="→ l", tooltip="Step to the next valid value"),
    Binding("left,h,minus", "step(-1)", show=False, key_display="← h", tooltip="Step to the previous valid value"),
    Binding("x", "unset", show=False, tooltip="Remove the setting, so that its default applies"),
    Binding("N", "next_finding(-1)", show=False, tooltip="Select the previous finding"),
    Binding("ctrl+r,ctrl+y", "redo", show=False, tooltip="Redo"),
    Binding("S", "save_as", show=False, tooltip="Save as a new file"),
    Binding("b", "batch", "batch", tooltip="Explain the batch split"),
    Binding("D", "data", "data", tooltip="Show the data check and prompt lengths"),
    Binding("a", "basis", "assumptions", tooltip="Show assumptions, sources and the command"),
    Binding("M", "model", "model", tooltip="Choose the model to estimate with"),
    Binding("L", "lengths", show=False, tooltip="Set the real prompt and response lengths"),
    Binding("E", "open_editor", "editor", tooltip="Open the file in $EDITOR, then reload it"),
    Binding("y", "copy", show=False, tooltip="Copy the trainer's command"),
]

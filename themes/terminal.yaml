# The terminal's own 16 colours. Used unasked where there are no more, and under NO_COLOR.
version: 1
dark: true
colors:
  background: "ansi_default"
  bar: "ansi_default"
  selection: "ansi_default"
  border: "ansi_default"
  muted: "ansi_default"
  text: "ansi_default"
  accent: "ansi_cyan"
  good: "ansi_green"
  warning: "ansi_yellow"
  error: "ansi_red"
series: [ansi_cyan, ansi_magenta, ansi_green, ansi_yellow, ansi_blue]

# The default. Copy it to ~/.config/rltui/themes/NAME.yaml to make your own.
version: 1
dark: true
colors:
  background: "#17181c"
  bar: "#26282e"
  selection: "#353944"
  border: "#494e5b"
  muted: "#969cab"
  text: "#dcdee3"
  accent: "#7fb0ff"
  good: "#83d18b"
  warning: "#ecc06c"
  error: "#ff8089"
series: ["#7fb0ff", "#5fd3c6", "#c39bf5", "#f2a06b", "#b5cf6b"]

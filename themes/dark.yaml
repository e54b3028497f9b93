# The default. Copy it to ~/.config/rltui/themes/NAME.yaml to make your own.
version: 1
dark: true
colors:
  background: "#14171f"
  bar: "#222735"
  selection: "#303a55"
  border: "#414a63"
  muted: "#8f99b3"
  text: "#d9deeb"
  accent: "#7fb0ff"
  good: "#83d18b"
  warning: "#ecc06c"
  error: "#ff8089"
series: ["#7fb0ff", "#5fd3c6", "#c39bf5", "#f2a06b", "#b5cf6b"]

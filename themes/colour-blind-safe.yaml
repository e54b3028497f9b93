# Hues from Okabe and Ito's palette: good and bad are blue and orange, never green and red.
version: 1
dark: true
colors:
  background: "#15171a"
  bar: "#25282e"
  selection: "#30363f"
  border: "#4d535e"
  muted: "#a0a7b3"
  text: "#e6e8eb"
  accent: "#e3a3c8"
  good: "#56b4e9"
  warning: "#f0e442"
  error: "#ff8a3d"
series: ["#56b4e9", "#e69f00", "#1fbf92", "#cc79a7", "#f0e442"]

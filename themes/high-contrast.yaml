# All text has a contrast ratio of at least 7 to 1.
version: 1
dark: true
colors:
  background: "#000000"
  bar: "#000000"
  selection: "#002a66"
  border: "#ffffff"
  muted: "#d6d6d6"
  text: "#ffffff"
  accent: "#5ce6ff"
  good: "#5cff85"
  warning: "#ffee33"
  error: "#ffa3a3"
series: ["#5ce6ff", "#ffee33", "#ff9cff", "#5cff85", "#ffffff"]

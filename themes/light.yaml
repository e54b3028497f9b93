# For bright rooms.
version: 1
dark: false
colors:
  background: "#fcfcfa"
  bar: "#e9ebf0"
  selection: "#d6e3fa"
  border: "#aab1c0"
  muted: "#596175"
  text: "#1f2430"
  accent: "#1a56c4"
  good: "#1a6e33"
  warning: "#855400"
  error: "#b91c2b"
series: ["#1a56c4", "#08736b", "#7a3fc0", "#a84a0a", "#566d0c"]

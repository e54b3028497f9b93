# For bright rooms.
version: 1
dark: false
colors:
  background: "#fcfcfa"
  bar: "#eaebed"
  selection: "#cfe4ff"
  border: "#aab1c0"
  muted: "#596175"
  text: "#23252b"
  accent: "#1a56c4"
  good: "#14700f"
  warning: "#855400"
  error: "#b91c2b"
series: ["#1a56c4", "#08736b", "#7a3fc0", "#a84a0a", "#566d0c"]

"""A throwaway workspace for trying the whole loop."""

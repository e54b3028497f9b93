"""What a launch will do, and which settings would make it valid and fit."""

"""From canonical events to whole patients on a grid of steps, thousands at a time. No Spark."""

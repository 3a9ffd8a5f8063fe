"""The audit as four Spark-free stages: fit on samples, measure each shard, merge each topic, and finish."""

"""The Spark side: which passes are made over the data, and how the stages run inside them."""

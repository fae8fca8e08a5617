"""For other people's pipelines: streaming, sampled estimates, checkpoints and Ray."""

"""A simulated verl trainer: real Ray on CPU, with made-up rewards and a made-up GPU."""

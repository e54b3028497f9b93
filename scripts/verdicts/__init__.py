"""Record what each trainer's own checks say, for the tests to replay."""

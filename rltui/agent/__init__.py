"""What runs beside the job, on a bare Python 3.8."""

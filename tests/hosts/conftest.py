from tests.servers.sshd import sshd, sshd_server  # noqa: F401

"""This machine."""

from __future__ import annotations

from typing import Any

from rltui.agent.dispatch import RefusalError, dispatch
from rltui.findings import InputError
from rltui.hosts.host import Host


class LocalHost(Host):
    name = None

    def call(self, function: str, /, **arguments: Any) -> Any:
        try:
            return dispatch(function, arguments)
        except RefusalError as error:
            raise InputError(str(error)) from None

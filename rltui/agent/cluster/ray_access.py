"""Finds out whether a Ray cluster wants a token, and which one. It runs in the Python that has Ray.

Ray's client can't be left to decide. New releases demand a token before they connect, though the cluster may refuse
any request that carries one, and old releases know nothing of tokens.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Iterator, Mapping, Sequence

from rltui.agent.dispatch import RefusalError

ANSWER_SECONDS = 20
REFUSED = (401, 403)
KUBERNETES_TOKEN = "/var/run/secrets/ray.io/serviceaccount/token"

Environment = Mapping[str, str]


def accepted_headers(address: str, environments: Sequence[Environment]) -> dict[str, str]:
    """A token is shown only to a cluster that asks for one."""
    if _admits(address, {}):
        return {}
    tried: list[dict[str, str]] = []
    for headers in _offers(environments):
        if headers not in tried and _admits(address, headers):
            return headers
        tried.append(headers)
    problem = "rejected the token" if tried else "needs a token"
    raise RefusalError(f"Ray at {address} {problem}. Set RAY_AUTH_TOKEN to the cluster's.")


def _admits(address: str, headers: dict[str, str]) -> bool:
    import requests

    advice = "Give its dashboard's URL, usually on port 8265."
    try:
        response = requests.get(f"{address}/api/version", headers=headers, timeout=ANSWER_SECONDS)
    except requests.exceptions.InvalidHeader:  # Its text would show the token.
        return False
    except requests.exceptions.SSLError:
        advice = "If it has no TLS, use http://; if it has your site's, set REQUESTS_CA_BUNDLE."
        raise RefusalError(f"Can't reach Ray at {address} over TLS. {advice}") from None
    except (requests.RequestException, ValueError):
        raise UnreachableError(f"Can't reach Ray at {address}. {advice}") from None
    if response.status_code in REFUSED:
        return False
    if not response.ok or "ray_version" not in response.text:
        raise UnreachableError(f"Can't reach Ray at {address}: something else answers there. {advice}")
    return True


class UnreachableError(RefusalError):
    """No Ray is at that address."""


def _offers(environments: Sequence[Environment]) -> Iterator[dict[str, str]]:
    for environment in environments:
        with suppress(KeyError, TypeError, ValueError):  # What `ray job` sends to a proxy in front of the cluster.
            yield dict(json.loads(environment["RAY_JOB_HEADERS"]))
        if token := _token(environment):
            yield {"Authorization": f"Bearer {token}"}


def _token(environment: Environment) -> str:
    """From where Ray itself would take it."""
    if environment.get("RAY_AUTH_TOKEN"):
        return environment["RAY_AUTH_TOKEN"].strip()
    paths = [environment.get("RAY_AUTH_TOKEN_PATH")]
    if environment.get("RAY_ENABLE_K8S_TOKEN_AUTH", "").lower() in ("1", "true"):
        paths.append(KUBERNETES_TOKEN)
    paths.append(os.path.join(environment.get("HOME") or os.path.expanduser("~"), ".ray", "auth_token"))
    for path in filter(None, paths):
        with suppress(OSError, ValueError), open(path, encoding="ascii") as file:
            return file.read().strip()
    return ""

"""Reports and refusals, as the tests of the gateway write them."""

import re
import secrets

from prometheus_client.parser import text_string_to_metric_families

from tests.model.api import results_of


def match(points, **fields):
    return {"match_id": secrets.token_hex(8), "results": results_of(points)} | fields


def rank(stack, points, **fields):
    """Reports a match and returns the answer's body once it is ranked."""
    answer = stack.reporter.post("/v1/scores?wait=true", json=match(points, **fields))
    assert answer.status_code == 200, answer.text
    return answer.json()


def operate(stack, method, path, **body):
    answer = stack.admin.request(method, f"{path}?wait=true", json=body)
    assert answer.status_code == 200, answer.text


def scores(rows):
    return [(row["player_id"], row["score"]) for row in rows]


def assert_refused(answer, status, code, *words):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/json"
    assert answer.headers["access-control-allow-origin"] == "*"
    (error,) = answer.json().values()
    assert answer.json() == {"error": {"code": code, "message": error["message"]}}
    for word in words:
        assert word in error["message"]


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def fill(route, **values):
    """A route's path, with "x" for each parameter that is not given."""
    return re.sub(r"{(\w+)}", lambda name: values.get(name[1], "x"), route.path)


def metrics(stack, url=""):
    """Each sample's value by its name, or by its name and the values of its labels."""
    families = text_string_to_metric_families(stack.admin.get(f"{url}/metrics", headers={"Connection": "close"}).text)
    samples = [sample for family in families for sample in family.samples]
    return {(each.name, *each.labels.values()) if each.labels else each.name: each.value for each in samples}

"""Checks an agent against the OpenAPI file that it serves.

Usage: openapi_check.py FOLDER STATUS_FILE ROUTE...
The folder's agent is an operator with a table `readings`, and n3 is down. STATUS_FILE is a status with
every optional member. Each ROUTE is "METHOD PATH TAG", from the server's own table.
"""
import http.client
import json
import socket
import sys

import jsonschema
import yaml

OPENAPI_SCHEMA = "/usr/share/openapi-specification/schemas/v3.0/schema.yaml"
folder, status_file, *routes = sys.argv[1:]


def over_socket():
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(folder + "/agent.sock")
    return connection


def send(connection, method, target, body=None, headers=None):
    connection.request(method, target, json.dumps(body) if isinstance(body, dict) else body, headers or {})
    response = connection.getresponse()
    return response, response.read()


access = json.loads(send(over_socket(), "POST", "/v1/access")[1])
token = {"Authorization": "Bearer " + access["token"]}


def over_tcp():
    return http.client.HTTPConnection(access["url"].removeprefix("http://"))


def strict(part):
    """As JSON Schema, with references resolved, and with no room for a member that is not described."""
    if isinstance(part, list):
        return [strict(item) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        _, section, kind, name = part["$ref"].split("/")
        return strict(described[section][kind][name])
    part = {key: strict(value) for key, value in part.items()}
    if part.get("type") == "object":
        part.setdefault("additionalProperties", False)
    if part.get("nullable") and "type" in part:
        part["type"] = [part["type"], "null"]
    return part


def validate(value, schema):
    jsonschema.validate(value, schema, jsonschema.Draft4Validator)


described = yaml.safe_load(send(over_tcp(), "GET", "/v1/openapi.yaml", headers=token)[1])
with open(OPENAPI_SCHEMA) as file:
    validate(described, yaml.safe_load(file))
with open(status_file) as file:
    validate(json.load(file), strict(described["components"]["schemas"]["Status"]))

operations = {
    (method.upper(), path): operation
    for path, methods in strict(described["paths"]).items()
    for method, operation in methods.items()
}
tagged = {f"{method} {path} {operation['tags'][0]}" for (method, path), operation in operations.items()}
assert tagged == set(routes), f"the file and the server differ in {tagged ^ set(routes)}"
untried = set(operations)


def check(status, method, target, body=None, headers=token):
    key = (method, target.partition("?")[0])
    operation = operations[key]
    untried.discard(key)
    if isinstance(body, dict):
        validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
    response, text = send(over_tcp() if operation["tags"] == ["read"] else over_socket(), method, target, body, headers)
    assert response.status == status, (target, response.status, text)
    promised = operation["responses"].get(str(status), operation["responses"]["default"])
    sent = {name for name in response.headers if name.startswith("Gridfold-")}
    fields = promised.get("headers", {})
    assert {name for name in fields if fields[name].get("required")} <= sent <= set(fields), (target, sent)
    if method == "HEAD":
        return None
    media_type = response.headers.get_content_type()
    value = json.loads(text) if media_type == "application/json" else text.decode()
    validate(value, promised["content"][media_type]["schema"])
    return value


EVERY_TYPE = "SELECT ts, meter, kwh, kwh > 2 AS high, 1 AS one, NULL AS nothing FROM readings"
every_option = {"sql": EVERY_TYPE, "tz": "UTC", "partial": True, "local": False, "timeout_s": 2, "wait_s": 0.001,
                "no_cache": True, "threads": 1, "max_network_bytes": None, "policy": "flow", "merge": "auto",
                "queue": "default", "priority": 5, "detach": False}
assert check(200, "POST", "/v1/jobs", every_option)["complete"] is False
for name in set(described["components"]["schemas"]["Format"]["enum"]) - {"frames", "line"}:
    check(200, "POST", "/v1/jobs", {"sql": EVERY_TYPE, "local": True, "format": name})
check(200, "GET", "/v1/query?sql=SELECT+*+FROM+readings&local=true&format=line")
check(503, "GET", "/v1/query?sql=SELECT+*+FROM+readings&timeout_s=0.5")
check(400, "GET", "/v1/query?sql=SELEC")
check(403, "POST", "/v1/jobs", {"sql": "DROP TABLE readings"})
check(401, "GET", "/v1/status", headers={})
assert check(200, "GET", "/v1/jobs")["rows"]
check(200, "POST", "/v1/inquiries", {"about": "nodes"})
assert "links" in check(200, "GET", "/v1/status")
assert "links" not in check(200, "GET", "/v1/nodes")
assert "n3 is down" in check(503, "GET", "/v1/health")["problems"]
check(503, "HEAD", "/v1/health")
check(200, "GET", "/metrics")
check(200, "GET", "/v1/openapi.yaml")

check(200, "POST", "/v1/imports?table=spare&key=meter", "ts,meter,kwh\n2024-01-01 00:00,m1,1\n")
check(200, "POST", "/v1/checks", {"discard": False, "trust_clock": False})
check(200, "POST", "/v1/invitations", {"role": "client", "valid_for_s": 60})
check(200, "POST", "/v1/orders", {"action": "pin", "names": []})
standing = {"action": "add", "name": "hourly", "every": "1h", "into": "hours", "cores": "0.01",
            "job": {"sql": "SELECT count(*) AS n FROM spare"}}
check(200, "POST", "/v1/standing", standing)
assert [job["name"] for job in check(200, "GET", "/v1/standing")["jobs"]] == ["hourly"]
assert check(200, "POST", "/v1/standing", {"action": "remove", "name": "hourly"})["jobs"] == []
check(200, "POST", "/v1/drops", {"table": "spare"})
check(200, "POST", "/v1/access", {"new_token": True})
assert not untried, f"no call tries {untried}"

"""A status of more nodes than one machine can run, made from a real node's and put in the place of the agent's."""
import contextlib
import json
import random

PEERS = 8  # That each node has measured.
ACCESS = [(2, 12.5, 12.5), (12, 2.5, 6), (45, 0.6, 2.5), (160, 0.05, 0.1)]  # Fibre, DSL, LTE and radio.


def large_status(real, size):
    """The nodes are n1 and on, of which every 47th is down."""
    dice = random.Random(size)
    nodes = []
    for number in range(1, size + 1):
        district = number * 9 // size
        rtt_ms, up, down = ACCESS[district % 4 if dice.random() < 0.9 else dice.randrange(4)]
        nodes.append({**real["nodes"][0], "name": f"n{number}", "up": number % 47 != 0, "voter": number <= 5,
                      "site": f"district-{district}", "role": "member",
                      "load": {"cpu": dice.random() ** 3, "memory": dice.uniform(0.2, 0.6), "disk": dice.random() / 9},
                      "access": {"rtt_ms": rtt_ms * dice.uniform(0.8, 1.3), "up_mb_s": up, "down_mb_s": down}})
    links = [{"from": node["name"], "to": peer["name"], "rtt_ms": node["access"]["rtt_ms"] + peer["access"]["rtt_ms"],
              "mb_s": min(node["access"]["up_mb_s"], peer["access"]["down_mb_s"])}
             for node in nodes for peer in dice.sample(nodes, PEERS) if peer is not node]
    return {**real, "self": "n1", "coordinator": "n2", "nodes": nodes, "links": links}


@contextlib.contextmanager
def showing(browser, status):
    browser.run("const status = arguments[0]; window.realFetch = fetch;"
                "window.fetch = async (url, call) => url === 'v1/status' ? new Response(status) : realFetch(url, call)",
                json.dumps(status))
    try:
        browser.sees("#liveness", f"via {status['self']}")
        yield
    finally:
        browser.run("window.fetch = realFetch")

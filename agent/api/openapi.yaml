openapi: 3.0.3
info:
  title: gridfold
  version: "1"
  description: >-
    The API of one gridfold agent. Over TCP every call needs the token that `gridfold api` prints, and may only read.
    The Unix socket `agent.sock` in the node's folder needs no token, and also serves the calls tagged `unix-socket`.
    Later versions may add members to any answer.
  license: {name: MIT}
servers:
  - url: http://127.0.0.1:7420
security:
  - token: []
tags:
  - {name: read, description: Served over TCP and on the Unix socket.}
  - {name: unix-socket, description: Served only on the Unix socket. Over TCP the status is 403.}

paths:
  /v1/query:
    get:
      tags: [read]
      operationId: query
      summary: Runs a SQL query
      description: Any other member of a Job that is a string, a number or a boolean may be a parameter too.
      parameters:
        - {name: sql, in: query, required: true, schema: {type: string}, example: SELECT count(*) FROM readings}
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - {name: tz, in: query, schema: {type: string}, example: Europe/London}
        - {name: partial, in: query, schema: {type: boolean, default: false}}
        - {name: local, in: query, schema: {type: boolean, default: false}}
        - {name: timeout_s, in: query, schema: {type: number, default: 30}}
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs:
    post:
      tags: [read]
      operationId: runJob
      summary: Runs a query or a job of another kind
      description: >-
        Closing the connection cancels the job. Over TCP, DELETE, DROP TABLE, the kinds `stream` and `native`, and
        `detach` get 403.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [read]
      operationId: listJobs
      summary: Lists the fleet's jobs, running and recent, or looks into one
      parameters:
        - {name: about, in: query, schema: {$ref: "#/components/schemas/About"}}
        - {name: job, in: query, schema: {type: string}, example: north-3fa85c01}
        - {name: metered, in: query, description: Ask the metered nodes too., schema: {type: boolean, default: false}}
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        default: {$ref: "#/components/responses/Error"}
  /v1/inquiries:
    post:
      tags: [read]
      operationId: inquire
      summary: As GET /v1/jobs, with the parameters in the body
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                about: {$ref: "#/components/schemas/About"}
                job: {type: string}
                metered: {type: boolean, default: false}
                format: {$ref: "#/components/schemas/Format"}
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      tags: [read]
      operationId: status
      summary: The nodes and their links, as the coordinator sees them
      responses:
        "200":
          description: Without a coordinator, what this node knows by itself.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/nodes:
    get:
      tags: [read]
      operationId: nodes
      summary: The status without its links
      responses:
        "200":
          description: It has no member `links`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/standing:
    get:
      tags: [read]
      operationId: standing
      summary: The standing jobs, their plan, and what each host has reserved
      responses:
        "200":
          description: As `gridfold standing list` prints.
          content: {application/json: {schema: {$ref: "#/components/schemas/StandingJobs"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [unix-socket]
      operationId: changeStanding
      summary: Adds or removes a standing job
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/StandingCall"}}}
      responses:
        "200":
          description: The standing jobs afterwards.
          content: {application/json: {schema: {$ref: "#/components/schemas/StandingJobs"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/health:
    get:
      tags: [read]
      operationId: health
      summary: Whether the fleet needs attention
      responses:
        "200":
          description: It has no problem.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: It has problems, or this agent is busy with too many calls.
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/Health"}, {$ref: "#/components/schemas/Error"}]
        default: {$ref: "#/components/responses/Error"}
    head:
      tags: [read]
      operationId: probe
      summary: The same, with no body
      responses:
        "200": {description: It has no problem.}
        default: {description: 503 where it has problems.}
  /metrics:
    get:
      tags: [read]
      operationId: metrics
      summary: The whole fleet's figures, for Prometheus
      responses:
        "200":
          description: Prometheus's text format, version 0.0.4.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      tags: [read]
      operationId: description
      summary: This file
      responses:
        "200":
          description: OpenAPI 3.0.
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/imports:
    post:
      tags: [unix-socket]
      operationId: importFile
      summary: Imports a file, whole or not at all
      description: Every option of `gridfold import` may be a parameter, without its dashes.
      security: []
      parameters:
        - {name: table, in: query, required: true, schema: {type: string}}
        - {name: file, in: query, description: The name that it goes by., schema: {type: string, default: upload}}
        - {name: tz, in: query, schema: {type: string}}
        - {name: key, in: query, schema: {type: array, items: {type: string}}}
        - {name: text, in: query, schema: {type: boolean, default: false}}
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The rows are durable.
          content:
            application/json:
              schema:
                type: object
                required: [rows_read, rows_added, rows_repeated, rows_replaced, notes]
                properties:
                  rows_read: {type: integer}
                  rows_added: {type: integer}
                  rows_repeated: {type: integer}
                  rows_replaced: {type: integer}
                  notes: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/drops:
    post:
      tags: [unix-socket]
      operationId: drop
      summary: Removes this node's rows of a table
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [table], properties: {table: {type: string}}}}}
      responses:
        "200":
          description: They are gone.
          content:
            application/json:
              schema: {type: object, required: [rows_dropped], properties: {rows_dropped: {type: integer}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/checks:
    post:
      tags: [unix-socket]
      operationId: checkStore
      summary: Reads all of this node's store, as `gridfold check` does
      security: []
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {discard: {type: boolean}, trust_clock: {type: boolean}}}
      responses:
        "200":
          description: What it found.
          content:
            application/json:
              schema:
                type: object
                required: [rows, bytes, faults, discarded]
                properties:
                  rows: {type: integer}
                  bytes: {type: integer}
                  faults: {$ref: "#/components/schemas/Texts"}
                  discarded: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}
  /v1/invitations:
    post:
      tags: [unix-socket]
      operationId: invite
      summary: Makes a token with which one node can join
      security: []
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                valid_for_s: {type: number, default: 3600}
                role: {type: string, enum: [member, operator, client], default: member}
                name: {type: string, description: The only node that it is for.}
                replaces: {type: boolean, default: false, description: That node takes the place of the one of its name.}
                recovery_key: {type: string}
      responses:
        "200":
          description: For `gridfold join`.
          content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/orders:
    post:
      tags: [unix-socket]
      operationId: order
      summary: Changes the cluster, or cancels jobs
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [action]
              properties:
                action: {type: string, enum: [retire, revoke, pin, recover, forget, withdraw, cancel]}
                names: {$ref: "#/components/schemas/Texts"}
                recovery_key: {type: string}
      responses:
        "200":
          description: What has been done, in words.
          content:
            application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/access:
    post:
      tags: [unix-socket]
      operationId: access
      summary: Tells how to reach this agent over TCP, as `gridfold api` does
      security: []
      requestBody:
        content: {application/json: {schema: {type: object, properties: {new_token: {type: boolean, default: false}}}}}
      responses:
        "200":
          description: Where it listens now.
          content:
            application/json:
              schema:
                type: object
                required: [url, token, dashboard, certificate]
                properties:
                  url: {type: string}
                  token: {type: string}
                  dashboard: {type: string, description: A link with the token in it.}
                  certificate: {type: string, description: The path of its file; empty without TLS.}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  responses:
    Rows:
      description: >-
        A table, streamed. A job that fails after the first 64 KiB ends without the last chunk, which HTTP clients report
        as an error. The format `frames` has none of these headers.
      headers:
        Gridfold-Complete:
          description: False where nodes are missing from the answer.
          required: true
          schema: {type: boolean}
        Gridfold-Missing:
          description: The first 100 of those nodes, separated by commas.
          schema: {type: string}
        Gridfold-Missing-Since:
          description: A time for each of them.
          schema: {type: string}
        Gridfold-Copies-As-Of:
          description: NODE=TIME for each of them that a copy stands in for.
          schema: {type: string}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Table"}}
        application/jsonl: {schema: {type: string}}
        text/csv: {schema: {type: string}}
        text/plain: {schema: {type: string}}
        application/vnd.gridfold.frames: {schema: {type: string, format: binary}}
    Error:
      description: >-
        400 a wrong request or query; 401 no token; 403 more than reading, or another origin; 409 a conflict with what
        is stored; 422 a limit; 500 a fault of the node; 503 a missing node, a cancelled job, or too many calls.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Texts: {type: array, items: {type: string}}
    Time: {type: string, format: date-time}
    Format: {type: string, enum: [json, jsonl, csv, quoted, spreadsheet, table, text, line, frames], default: json}
    About: {type: string, enum: [jobs, nodes, attempts, learned, result], default: jobs}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              enum: [bad_input, usage, unknown_name, unsupported, conflict, limit, corrupt, io, missing_node, cancelled]
            message: {type: string}
    Job:
      type: object
      description: Either `sql`, or `kind` and `arguments`. The rest are the options of `gridfold sql` and `gridfold run`.
      properties:
        sql: {type: string}
        kind: {type: string, example: wordcount}
        arguments: {$ref: "#/components/schemas/Texts"}
        options: {type: object, description: The kind's own., additionalProperties: true, example: {k: 4}}
        files: {type: object, description: Shipped files by name., additionalProperties: {type: string, format: byte}}
        format: {$ref: "#/components/schemas/Format"}
        tz: {type: string}
        partial: {type: boolean, default: false, description: Answer without the nodes that are missing.}
        local: {type: boolean, default: false, description: Ask this node alone.}
        timeout_s: {type: number, default: 30, description: How long a needed node may be silent.}
        wait_s: {type: number, description: How long to wait for missing nodes.}
        no_cache: {type: boolean, default: false}
        threads: {type: integer, minimum: 0}
        max_network_bytes: {type: integer, minimum: 0, nullable: true}
        policy: {type: string, default: flow}
        merge: {type: string, default: auto}
        queue: {type: string, default: default}
        priority: {type: integer, minimum: 1, maximum: 9, default: 5}
        detach: {type: boolean, default: false}
    Table:
      type: object
      required: [columns, complete, missing, rows]
      properties:
        columns:
          type: array
          items:
            type: object
            required: [name, type]
            properties:
              name: {type: string}
              type: {type: string, enum: [BOOLEAN, BIGINT, DOUBLE, TIMESTAMP, VARCHAR]}
        complete: {type: boolean}
        missing: {$ref: "#/components/schemas/Texts"}
        missing_since: {type: object, additionalProperties: {$ref: "#/components/schemas/Time"}}
        stand_ins:
          type: object
          description: By missing node, the copy that stands in for it.
          additionalProperties:
            type: object
            required: [keeper, as_of]
            properties: {keeper: {type: string}, as_of: {$ref: "#/components/schemas/Time"}}
        rows:
          type: array
          description: Times are ISO 8601, and doubles that JSON lacks are "NaN", "Infinity" and "-Infinity".
          items: {type: array, items: {nullable: true}}
    StandingCall:
      type: object
      description: All but `action` and `name` are the options of `gridfold standing add`.
      properties:
        action: {type: string, enum: [add, remove, list], default: list}
        name: {type: string}
        job: {$ref: "#/components/schemas/Job"}
        every: {type: string, example: 15m}
        from: {type: string}
        until: {type: string}
        delay_s: {type: number}
        overlap_s: {type: number}
        late_s: {type: number}
        into: {type: string}
        key: {$ref: "#/components/schemas/Texts"}
        publish: {type: string}
        broker: {type: string}
        username: {type: string}
        password_file: {type: string}
        ca_file: {type: string}
        hosts: {$ref: "#/components/schemas/Texts"}
        cores: {type: string, example: "0.25"}
        method: {type: string}
    StandingJobs:
      type: object
      required: [method, hand_overs, jobs, hosts]
      properties:
        method: {type: string}
        hand_overs: {type: integer}
        jobs:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              job: {type: string}
              every: {type: string}
              zone: {type: string}
              into: {type: string}
              publish: {type: string}
              cores: {type: number}
              host: {type: string, description: Empty where none is up.}
              state: {type: string}
              hosts: {$ref: "#/components/schemas/Texts"}
              plan:
                type: array
                items:
                  type: object
                  properties:
                    node: {type: string}
                    from: {$ref: "#/components/schemas/Time"}
                    until: {type: string, description: Empty for no end.}
        hosts:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              up: {type: boolean}
              cores: {type: number}
              core_hours: {type: number, description: Its capacity-makespan.}
    Health:
      type: object
      required: [healthy, node, coordinator, nodes, nodes_up, problems]
      properties:
        healthy: {type: boolean}
        node: {type: string, description: The one that was asked.}
        coordinator: {type: string, nullable: true}
        nodes: {type: integer, description: Clients are not counted.}
        nodes_up: {type: integer}
        problems: {type: array, maxItems: 100, items: {type: string}}
    Status:
      type: object
      required: [self, coordinator, term, nodes]
      properties:
        self: {type: string}
        coordinator: {type: string, nullable: true}
        term: {type: integer}
        cluster: {type: string, description: The same on all its nodes; empty outside a cluster.}
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        links:
          type: array
          description: Those that have been measured.
          items:
            type: object
            required: [from, to, rtt_ms, mb_s]
            properties:
              from: {type: string}
              to: {type: string}
              rtt_ms: {type: number}
              mb_s: {type: number, nullable: true}
    Node:
      type: object
      description: The members from `site` on are there once the node has been heard from. 1 MB is 10^6 bytes.
      required: [name, address, up, voter, role, pinned, cloned, recorded_rows, problems]
      properties:
        name: {type: string}
        address: {type: string, description: Empty where it only dials out.}
        up: {type: boolean}
        voter: {type: boolean}
        role: {type: string, enum: [member, operator, client, ""], description: Empty outside a cluster.}
        pinned: {type: boolean}
        cloned: {type: boolean}
        recorded_rows: {type: object, description: Rough counts by table., additionalProperties: {type: integer}}
        problems:
          type: array
          description: What it needs someone for, besides being down.
          items: {type: string}
        gap:
          type: object
          description: When its backup was made and restored.
          properties: {from: {$ref: "#/components/schemas/Time"}, to: {$ref: "#/components/schemas/Time"}}
        link_fault: {type: string}
        clock_ahead_s: {type: number}
        access:
          type: object
          description: >-
            Its link to the network's core, fitted to the measured links. Between two nodes, the estimated round trip is
            the sum of theirs, and the rate is the lesser of the sender's up and the receiver's down.
          properties: {rtt_ms: {type: number}, up_mb_s: {type: number}, down_mb_s: {type: number}}
        site: {type: string}
        slots: {type: integer}
        calibrated_mb_s: {type: number}
        speeds_mb_s: {type: object, description: By job kind., additionalProperties: {type: number}}
        load:
          type: object
          description: Shares from 0 to 1.
          properties: {cpu: {type: number}, memory: {type: number}, disk: {type: number}}
        disk:
          type: object
          properties:
            free_bytes: {type: integer}
            used_bytes: {type: integer}
            quota_bytes: {type: integer, description: 0 for none.}
            faults: {$ref: "#/components/schemas/Texts"}
        allowance:
          type: object
          description: A metered link's month.
          properties:
            cap_bytes: {type: integer}
            spent_bytes: {type: integer}
            optional_bytes: {type: integer}
            exhausted: {type: boolean}
        sources:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              kind: {type: string}
              readings: {type: integer}
              replaced: {type: integer}
              per_second: {type: number}
              last_reading: {type: string, format: date-time, nullable: true}
              rejects: {type: integer}
              last_reject: {type: string}
              fault: {type: string}
        tables:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              rows: {type: integer}
              bytes: {type: integer}
              copies: {type: integer, description: How many are wanted.}
              copying: {type: string, description: What is outstanding of them.}
        keeps:
          type: array
          description: The copies that it keeps for other nodes.
          items:
            type: object
            properties:
              node: {type: string}
              table: {type: string}
              rows: {type: integer}
              bytes: {type: integer}
              as_of_s: {type: integer, description: Seconds since 1970.}
        unused_settings: {$ref: "#/components/schemas/Texts"}
        missed_deletions: {$ref: "#/components/schemas/Texts"}

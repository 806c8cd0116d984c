openapi: 3.1.0
info:
  title: Underlay
  version: "1"
  description: |
    What an installation knows of its clusters. The `api` function serves it behind a function key, and
    `underlay dev` on loopback without one. Callers who sign in find every route under /api/user. An unknown query parameter is refused. Fields may be added.
servers:
  - url: https://{app}.azurewebsites.net/api
    variables:
      app: {default: underlay, description: The Function App's name.}
  - url: https://{app}.azurewebsites.net/api/user
    variables:
      app: {default: underlay, description: The Function App's name.}
security:
  - functionKey: []
  - signIn: []

paths:
  /clusters:
    get:
      operationId: listClusters
      summary: List the clusters
      parameters:
        - {name: search, in: query, schema: {type: string}, description: "Words that must each be in the name, type, location, group, subscription or ranges. An address finds its VNet."}
        - {name: status, in: query, schema: {type: string}, description: "Statuses, separated by commas."}
        - {name: concern, in: query, schema: {type: string}, description: "Any of failed, blocked, rejected and drifted, separated by commas."}
        - {name: sort, in: query, schema: {type: string}, description: "name (the default), urgency, location, pools or updated. A leading minus reverses it."}
        - {name: offset, in: query, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}, description: "Default: all."}
      responses:
        "200":
          description: A page of clusters, and the counts of the whole fleet.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ClusterList"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getCluster
      summary: Describe a cluster
      responses:
        "200":
          description: The cluster.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Cluster"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/request:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getRequest
      summary: Give the request in force
      responses:
        "200":
          description: The request with all its pools, as schemas/cluster.json describes it.
          content:
            application/json: {schema: {type: object}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/runs:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: listRuns
      summary: List a cluster's runs
      description: Runs are kept for 30 days, also after a deletion or a rejection.
      responses:
        "200":
          description: The runs, newest first, without timelines or answers.
          content:
            application/json: {schema: {$ref: "#/components/schemas/RunList"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/runs/{run}:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
      - {$ref: "#/components/parameters/run"}
    get:
      operationId: getRun
      summary: Describe a run
      responses:
        "200":
          description: The run, with its timeline and any answer.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Run"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/outputs:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getOutputs
      summary: Render what machines need to know
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, azure-json, capz, aks, tfvars, terraform-import, capi, clusterclass, aso, aks-script]}, description: "Default: json."}
        - {name: pool, in: query, schema: {type: string}, description: "One pool, not the whole cluster."}
        - {name: zone, in: query, schema: {type: string}, description: "One zone of that pool."}
        - {name: scaleSet, in: query, schema: {type: string}, description: "One scale set of that pool, by its name."}
      responses:
        "200":
          description: The same bytes as `underlay outputs` prints.
          content:
            application/json: {schema: {type: object}}
            text/plain: {schema: {type: string}}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/NotBuilt"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/verify:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: verify
      summary: Check reachability on what is in Azure
      responses:
        "200":
          description: The findings. A broken one is still a 200.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Verification"}}
        "404": {$ref: "#/components/responses/NotFound"}
        "502": {$ref: "#/components/responses/Azure"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/drift:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    get:
      operationId: getDrift
      summary: Compare Azure with the request
      description: Nothing is written to Azure. New drift is noted in state and announced.
      responses:
        "200":
          description: What differs.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DriftReport"}}
        "404": {$ref: "#/components/responses/NotFound"}
        "502": {$ref: "#/components/responses/Azure"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: repairDrift
      summary: Compare, and start a run for what differs
      responses:
        "200":
          description: What differs, and the run that repairs it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/DriftReport"}}
        "404": {$ref: "#/components/responses/NotFound"}
        "502": {$ref: "#/components/responses/Azure"}
        default: {$ref: "#/components/responses/Error"}
  /clusters/{cluster}/retry:
    parameters:
      - {$ref: "#/components/parameters/cluster"}
    post:
      operationId: retry
      summary: Go on from the failed and blocked pieces
      responses:
        "200":
          description: The runs that will be answered anew.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Retried"}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /runs:
    get:
      operationId: listFleetRuns
      summary: List the fleet's runs
      parameters:
        - {name: cluster, in: query, schema: {type: string}, description: "A name that was asked for, even an invalid one."}
        - {name: outcome, in: query, schema: {type: string}, description: "Outcomes, or running, separated by commas."}
        - {name: trigger, in: query, schema: {type: string}, description: "Triggers, separated by commas."}
        - {name: within, in: query, schema: {type: string}, description: "How long ago a run may have been received, such as 24h."}
        - {name: cursor, in: query, schema: {type: string}, description: "The next of the page before."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}, description: "Default: 50."}
      responses:
        "200":
          description: A page of runs, newest first, each with only its first problem or fault.
          content:
            application/json: {schema: {$ref: "#/components/schemas/RunPage"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        default: {$ref: "#/components/responses/Error"}
  /runs/{run}:
    parameters:
      - {$ref: "#/components/parameters/run"}
    get:
      operationId: findRun
      summary: Describe a run by its id alone, or wait for its answer
      parameters:
        - {name: wait, in: query, schema: {type: string}, description: "How long to wait for the final answer, such as 30s. At most 2m."}
      responses:
        "200":
          description: The run, once it is final or the wait is over.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Run"}}
        "304": {$ref: "#/components/responses/Unchanged"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /addresses:
    get:
      operationId: getAddresses
      summary: Say who holds which ranges
      parameters:
        - {name: cluster, in: query, schema: {type: string}, description: "Only this cluster's pools and VNet. The addresses in use are then counted too."}
      responses:
        "304": {$ref: "#/components/responses/Unchanged"}
        "200":
          description: Address pools and VNets.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Addresses"}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /discover:
    get:
      operationId: discover
      summary: List every VNet of the estate
      parameters:
        - {name: subscriptions, in: query, schema: {type: string}, description: "GUIDs, separated by commas. Default: the allowed subscriptions."}
      responses:
        "200":
          description: The VNets as they are in Azure now.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Survey"}}
        default: {$ref: "#/components/responses/Error"}
  /import:
    get:
      operationId: import
      summary: Write the request that adopts a VNet
      parameters:
        - {name: vnet, in: query, required: true, schema: {type: string}, description: "The VNet's id."}
        - {name: name, in: query, required: true, schema: {type: string}, description: "The cluster's name."}
        - {name: type, in: query, schema: {type: string, enum: [self-managed, aks, hosted]}}
        - {name: egress, in: query, schema: {type: string, enum: [nat, load-balancer, firewall, none]}}
        - {name: roles, in: query, schema: {type: string}, description: "SUBNET=ROLE, separated by commas. The role ignore leaves a subnet out."}
        - {name: apiServerLB, in: query, schema: {type: string}, description: "The name or id of the API server's balancer."}
        - {name: existingVNet, in: query, schema: {type: boolean}, description: "Leave the VNet itself to its owner."}
      responses:
        "200":
          description: The request. Nothing was changed.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Imported"}}
        default: {$ref: "#/components/responses/Error"}
  /plan:
    post:
      operationId: plan
      summary: Preview a file
      description: The body is in any input format. Nothing is written or reserved, and no variable is set.
      parameters:
        - {name: name, in: query, schema: {type: string}, description: "For a cluster that has none."}
        - {name: subscription, in: query, schema: {type: string}, description: "For a cluster that has none."}
        - {name: location, in: query, schema: {type: string}, description: "For a cluster that has none."}
        - {name: events, in: query, schema: {type: boolean}, description: "Also give the events that carry the plan out."}
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: What would change. A request that would be rejected is a verdict with problems.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Plan"}}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "502": {$ref: "#/components/responses/Azure"}
        default: {$ref: "#/components/responses/Error"}
  /caller:
    get:
      operationId: getCaller
      summary: Say who is asking
      responses:
        "200":
          description: The caller. The function key has no name and no role.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Caller"}}
        default: {$ref: "#/components/responses/Error"}
  /version:
    get:
      operationId: getVersion
      summary: Name the release and the installation
      responses:
        "200":
          description: The release.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Version"}}
        default: {$ref: "#/components/responses/Error"}
  /health:
    get:
      operationId: getHealth
      summary: Read the store once
      responses:
        "200":
          description: The store answers. Otherwise the status is 503.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Health"}}
        default: {$ref: "#/components/responses/Error"}
  /doctor:
    get:
      operationId: diagnose
      summary: Check the settings, queues, store and rights
      responses:
        "200":
          description: The checks, also when some are broken.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Diagnosis"}}
        default: {$ref: "#/components/responses/Error"}
  /events:
    post:
      operationId: publish
      summary: Queue requests
      description: CloudEvents, structured or in binary mode, or the Event Grid schema. asyncapi.yaml describes them.
      security: [{signIn: []}]
      requestBody:
        required: true
        content:
          application/cloudevents+json: {schema: {type: object}}
          application/cloudevents-batch+json: {schema: {type: array, items: {type: object}}}
          application/jsonl: {}
          application/json: {}
      responses:
        "202":
          description: Every event is saved and queued. Its function may yet reject it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipt"}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "413": {$ref: "#/components/responses/TooLarge"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    functionKey: {type: apiKey, in: header, name: x-functions-key}
    signIn: {type: http, scheme: bearer, description: A Microsoft Entra token with one of the three roles.}
  parameters:
    cluster: {name: cluster, in: path, required: true, schema: {type: string}}
    run: {name: run, in: path, required: true, schema: {type: string}}
  responses:
    Unchanged:
      description: The answer still has the ETag that If-None-Match gave.
    BadRequest:
      description: Something in the body is not an event of a known type. Nothing was sent.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    NotFound:
      description: There is no such cluster or run.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    NotBuilt:
      description: The cluster or pool is not made yet.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    TooLarge:
      description: The body has more than 32 MiB, or one event more than 255 KiB.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    Invalid:
      description: The input has problems, which are all listed.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    Azure:
      description: Azure could not be read.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}
    Error:
      description: Any other error. A 401 comes from the Functions host, and has no such body.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Error"}}

  schemas:
    Caller:
      type: object
      properties:
        name: {type: string}
        role: {type: string, enum: [Underlay.Reader, Underlay.Operator, Underlay.Admin]}
    Version:
      type: object
      required: [version]
      properties:
        version: {type: string}
        installation: {type: string, description: "The installation's name."}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Diagnosis:
      type: object
      required: [version, checks]
      properties:
        version: {type: string}
        checks:
          type: array
          items:
            type: object
            required: [name, verdict, message]
            properties:
              name: {type: string}
              verdict: {type: string, enum: [ok, warning, broken]}
              message: {type: string}
              remedy: {type: string}
    Error:
      type: object
      required: [code, message]
      properties:
        code: {type: string, enum: [bad-request, sign-in, unavailable, forbidden, no-route, no-cluster, no-run, bad-method, not-built, too-large, invalid, internal, azure, timeout]}
        message: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        fault: {$ref: "#/components/schemas/Fault"}
    Problem:
      type: object
      required: [message]
      properties:
        path: {type: string, description: "The field, such as pools[gpu].subnetTags."}
        message: {type: string}
        detail: {type: string}
        remedy: {type: string}
        position: {type: string, description: "Where in the body."}
        code: {type: string, description: "The kind of trouble, from the list in problems.md."}
    Fault:
      type: object
      required: [class, message]
      properties:
        class: {type: string, enum: [passing, contended, throttled, missing, blocked, failed]}
        code: {type: string, description: "Azure's error code."}
        message: {type: string}
        remedy: {type: string}
    ClusterList:
      type: object
      required: [clusters, matched, fleet]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        matched: {type: integer, description: "The clusters that the query selects, on all its pages."}
        fleet: {$ref: "#/components/schemas/FleetCounts"}
    FleetCounts:
      type: object
      required: [clusters, statuses, concerns, concerning]
      properties:
        clusters: {type: integer}
        statuses: {type: object, additionalProperties: {type: integer}}
        concerns: {type: object, additionalProperties: {type: integer}}
        concerning: {type: integer, description: "The clusters that have any concern."}
    Summary:
      type: object
      required: [name, status, counts]
      properties:
        name: {type: string}
        status: {type: string, enum: [waiting, building, ready, updating, blocked, failed, deleting, deleted, forgotten]}
        deleting: {type: boolean, description: "A deletion is under way, even if it is blocked or has failed."}
        rejectedRun: {type: string, description: "A rejected request's run, if none has been accepted since."}
        rejectedFor: {$ref: "#/components/schemas/Problem", description: "The code, path and message of that run's first problem."}
        fault: {$ref: "#/components/schemas/PieceReport", description: "The first failed or blocked piece, without its remedy."}
        type: {type: string, enum: [self-managed, aks]}
        subscriptionID: {type: string}
        location: {type: string}
        resourceGroup: {type: string}
        cidrBlocks: {type: array, items: {type: string}, description: "The VNet's."}
        counts: {$ref: "#/components/schemas/Counts"}
        updated: {type: string, format: date-time}
    Counts:
      type: object
      required: [pieces, unfinished, retained, drifted, subnets, pools, waiting]
      properties:
        pieces: {type: integer}
        unfinished: {type: integer}
        retained: {type: integer}
        drifted: {type: integer}
        subnets: {type: integer}
        pools: {type: integer}
        waiting: {type: integer, description: "Requests that are not accepted yet."}
        filling: {type: integer, description: "Subnets and VNets that were nearly full at the last check."}
        removed: {type: integer, description: "Pieces that a removal under way has finished with. Add them to pieces to show progress."}
    Cluster:
      type: object
      allOf: [{$ref: "#/components/schemas/Summary"}]
      properties:
        preset: {type: string}
        tags: {type: object, additionalProperties: {type: string}}
        network: {$ref: "#/components/schemas/Network"}
        subnets: {type: array, items: {$ref: "#/components/schemas/Subnet"}}
        pools: {type: array, items: {$ref: "#/components/schemas/Pool"}}
        pieces: {type: array, items: {$ref: "#/components/schemas/Piece"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        removedPools: {type: array, items: {type: string}, description: "The pools whose removal the cluster remembers."}
        drift: {type: array, items: {$ref: "#/components/schemas/PieceReport"}, description: "What the last check found."}
        filling:
          type: array
          description: What was nearly full at the last check.
          items:
            type: object
            required: [kind, id, used, capacity]
            properties:
              kind: {type: string, enum: [subnet, virtual-network]}
              id: {type: string}
              used: {type: integer}
              capacity: {type: integer}
        cost: {$ref: "#/components/schemas/Cost"}
        waiting: {type: array, items: {$ref: "#/components/schemas/Run"}}
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}, description: "The latest 20."}
    Network:
      type: object
      required: [vnet, egress, podNetwork]
      properties:
        vnet: {$ref: "#/components/schemas/VirtualNetwork"}
        apiServer: {$ref: "#/components/schemas/APIServer"}
        egress: {$ref: "#/components/schemas/Egress"}
        podNetwork: {$ref: "#/components/schemas/PodNetwork"}
        serviceCIDRBlocks: {type: array, items: {type: string}}
        bastionID: {type: string}
        privateEndpoints: {type: array, items: {$ref: "#/components/schemas/PrivateEndpoint"}}
    PrivateEndpoint:
      type: object
      required: [id, name, subnetID]
      properties:
        id: {type: string}
        name: {type: string}
        subnetID: {type: string}
        addresses: {type: array, items: {type: string}}
        dnsZoneIDs: {type: array, items: {type: string}}
    VirtualNetwork:
      type: object
      required: [id, name, resourceGroup, cidrBlocks]
      properties:
        id: {type: string}
        name: {type: string}
        resourceGroup: {type: string}
        cidrBlocks: {type: array, items: {type: string}}
        peerIDs: {type: array, items: {type: string}}
        virtualHubID: {type: string}
        hubConnectionID: {type: string}
        flowLogID: {type: string}
        ddosProtectionPlanID: {type: string}
    APIServer:
      type: object
      required: [type, host, port, loadBalancerIDs, backendPoolIDs]
      properties:
        type: {type: string, enum: [Public, Internal]}
        host: {type: string, description: "Empty until Azure has chosen it."}
        port: {type: integer}
        publicIP: {type: string}
        privateIP: {type: string}
        loadBalancerIDs: {type: array, items: {type: string}}
        backendPoolIDs: {type: array, items: {type: string}}
        hostsEntry: {type: string}
        ipv6BackendPoolID: {type: string}
    Egress:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [nat, load-balancer, firewall, none]}
        addresses: {type: array, items: {type: string}}
        nextHopIP: {type: string}
        backendPoolID: {type: string}
        prefixes: {type: array, items: {type: string}}
        ipv6Addresses: {type: array, items: {type: string}}
        ipv6BackendPoolID: {type: string}
        firewall: {$ref: "#/components/schemas/Firewall"}
    Firewall:
      type: object
      description: What a firewall must allow.
      required: [sources]
      properties:
        sources: {type: array, items: {type: string}}
        fqdnTag: {type: string}
        rules: {type: array, items: {$ref: "#/components/schemas/FirewallRule"}}
    FirewallRule:
      type: object
      required: [name, destinations, protocol, port]
      properties:
        name: {type: string}
        destinations: {type: array, items: {type: string}}
        protocol: {type: string}
        port: {type: integer}
        optional: {type: boolean}
    PodNetwork:
      type: object
      properties:
        mode: {type: string, enum: [overlay, routed, flat, subnet]}
        allocation: {type: string, enum: [dynamic, static-block]}
        cidrBlocks: {type: array, items: {type: string}}
    Subnet:
      type: object
      required: [key, id, name, role, cidrBlocks, capacity]
      properties:
        key: {type: string, description: "Its piece's."}
        id: {type: string}
        name: {type: string}
        role: {type: string, enum: [control-plane, node, cluster, bastion, pod, api-server, app-gateway, app-gateway-for-containers, virtual-node, other]}
        group: {type: string, description: "Its name in the request, which a zonal group shares."}
        zone: {type: string}
        pool: {type: string, description: "The pool that it is dedicated to."}
        cidrBlocks: {type: array, items: {type: string}}
        securityGroupID: {type: string}
        routeTableID: {type: string}
        natGatewayID: {type: string}
        tags: {type: object, additionalProperties: {type: string}}
        needed: {type: integer, description: "IPv4 addresses that it can come to need."}
        capacity: {type: integer}
    Pool:
      type: object
      required: [name, ready, scaleSets]
      properties:
        name: {type: string}
        ready: {type: boolean}
        dedicated: {type: boolean}
        maxNodes: {type: integer}
        scaleSets: {type: array, items: {$ref: "#/components/schemas/ScaleSet"}}
    ScaleSet:
      type: object
      required: [name, subnet]
      properties:
        name: {type: string}
        zone: {type: string}
        subnet: {type: string, description: "The subnet's key."}
        podSubnet: {type: string, description: "The key of its pods' subnet."}
        part: {type: integer, description: "Numbers, from 2, the further scale sets that the pool has grown by in the zone."}
        maxNodes: {type: integer, description: "Its share of the pool's, which can be 0."}
    Entry:
      type: object
      required: [key, kind, id, status]
      properties:
        key: {type: string}
        kind: {type: string}
        id: {type: string}
        pool: {type: string}
        theirs: {type: boolean, description: "It was found, not made."}
        leaving: {type: boolean}
        status: {type: string, enum: [waiting, queued, working, retrying, ready, removed, blocked, failed, retained]}
        waitingFor: {type: array, items: {type: string}, description: "Keys of pieces."}
        fault: {$ref: "#/components/schemas/Fault"}
        due: {type: string, format: date-time, description: "When it could first start."}
        started: {type: string, format: date-time, description: "When a function took it up."}
        ended: {type: string, format: date-time}
        azureMs: {type: integer, description: "From sending each write to its end."}
        action: {type: string}
        attempts: {type: integer, description: "Tries that ended, in a fault or with the piece done."}
        waitedFor: {type: string, description: "The key of the last piece that had to finish first."}
        changes: {type: array, items: {$ref: "#/components/schemas/LoggedChange"}, description: "In a timeline: the fields of an existing resource that a write was sent for."}
        setbacks: {type: array, items: {$ref: "#/components/schemas/Setback"}, description: "In a timeline: the faults that it met, through any retry."}
        cut: {type: boolean, description: "Some changes or setbacks were left out."}
    LoggedChange:
      type: object
      allOf: [{$ref: "#/components/schemas/FieldChange"}]
      required: [at]
      properties:
        at: {type: string, format: date-time}
    Setback:
      type: object
      required: [status, fault, count, from]
      properties:
        status: {type: string, enum: [waiting, retrying, blocked, failed]}
        fault: {$ref: "#/components/schemas/Fault"}
        count: {type: integer, description: "How many attempts met it."}
        from: {type: string, format: date-time}
        until: {type: string, format: date-time, description: "Absent while it lasts."}
    Piece:
      type: object
      allOf: [{$ref: "#/components/schemas/Entry"}]
      properties:
        needs: {type: array, items: {type: string}, description: "Keys of pieces."}
        ranges: {type: array, items: {type: string}}
        addresses: {type: array, items: {type: string}}
        fqdn: {type: string}
    PieceReport:
      type: object
      properties:
        kind: {type: string}
        id: {type: string}
        code: {type: string}
        message: {type: string}
        remedy: {type: string}
    RunList:
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
    RunPage:
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string, description: "The cursor of the older runs, if there are any."}
    Milestone:
      type: object
      required: [at, what]
      properties:
        at: {type: string, format: date-time}
        what: {type: string, enum: [waiting, postponed, accepted, blocked, failed, retried]}
        detail: {type: string, description: "What it waited for, or the first cause."}
        piece: {type: string, description: "The key of the piece that the cause is about."}
        by: {type: string, description: "Who asked for a retry."}
    Run:
      type: object
      required: [run, type, cluster, request, received]
      properties:
        run: {type: string}
        type: {type: string, description: "The request's event type."}
        cluster: {type: string}
        pool: {type: string}
        request: {$ref: "#/components/schemas/Origin"}
        traceparent: {type: string}
        received: {type: string, format: date-time}
        keep: {type: boolean, description: "The removal only forgets, and leaves the resources in Azure."}
        sender: {type: string, description: "The signed-in caller who sent the request or asked for the repair."}
        extensions: {type: object, additionalProperties: {type: string}}
        trigger: {type: string, enum: [request, repair, follow-up]}
        invalidName: {type: string, description: "The name that was asked for, if cluster is empty for that reason."}
        input: {type: object, description: "The request, as far as it could be read: its cluster, pool, removal or deletion, and its time."}
        log: {type: array, items: {$ref: "#/components/schemas/Milestone"}}
        retries: {type: integer}
        cut: {type: boolean, description: "Something of the log or the timeline was left out."}
        outcome: {type: string, enum: [ready, released, rejected, superseded, failed, blocked], description: "Absent while it moves. A blocked run goes on by itself."}
        ended: {type: string, format: date-time}
        waitingFor: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        faults: {type: array, items: {$ref: "#/components/schemas/PieceReport"}}
        timeline: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        answer: {$ref: "#/components/schemas/Answer"}
    Origin:
      type: object
      required: [source, id]
      properties:
        source: {type: string}
        id: {type: string}
    Answer:
      type: object
      required: [id, type, time, data]
      properties:
        id: {type: string}
        type: {type: string}
        time: {type: string, format: date-time}
        traceparent: {type: string}
        extensions: {type: object, additionalProperties: {type: string}}
        data: {type: object, description: "The result event's data, as asyncapi.yaml describes it."}
    Retried:
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {type: string}}
    Verification:
      type: object
      required: [findings]
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [check, verdict, message]
      properties:
        check: {type: string}
        verdict: {type: string, enum: [ok, broken, unknown, exposed]}
        message: {type: string}
        culprit: {type: string}
        remedy: {type: string}
        path: {type: string}
    DriftReport:
      type: object
      required: [cluster, drifted, unchecked]
      properties:
        cluster: {type: string}
        drifted: {type: array, items: {$ref: "#/components/schemas/Change"}}
        unchecked: {type: integer, description: "Pieces that a run has not finished with."}
        run: {type: string, description: "The repair, if one was started."}
    Plan:
      type: object
      required: [verdicts, clusters]
      properties:
        verdicts: {type: array, items: {$ref: "#/components/schemas/Verdict"}, description: "One for each request."}
        clusters: {type: array, items: {$ref: "#/components/schemas/ClusterPlan"}}
        cost: {$ref: "#/components/schemas/Cost"}
        warnings: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        events: {type: array, items: {type: object}, description: "CloudEvents for POST /events, in order. Left out if any would be rejected."}
    Verdict:
      type: object
      required: [cluster]
      properties:
        cluster: {type: string}
        pool: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}, description: "The reasons to reject it."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Problem"}, description: "For a removal of what is not there."}
        ignored: {type: string, description: "Why it would change nothing."}
        waitingFor: {type: string}
        revision: {type: string, description: "That of the cluster's request just before this one, for an event's ifrevision."}
        quotas:
          type: array
          description: The regional quotas that its new resources count against.
          items:
            type: object
            required: [name, used, adds, limit]
            properties:
              name: {type: string}
              used: {type: integer, description: "With what accepted requests are about to make."}
              adds: {type: integer}
              limit: {type: integer}
    Cost:
      type: object
      description: An estimate of a month's fixed cost, now or after a plan, without traffic.
      required: [currency, monthly, monthlyChange, pricesAsOf]
      properties:
        currency: {type: string}
        monthly: {type: number}
        monthlyChange: {type: number}
        pricesAsOf: {type: string, format: date}
        overridden: {type: boolean, description: "The installation's settings replace some list prices."}
        pieces:
          type: array
          items:
            type: object
            required: [key, kind, name, monthly, monthlyChange]
            properties:
              key: {type: string}
              kind: {type: string}
              name: {type: string}
              monthly: {type: number}
              monthlyChange: {type: number}
    ClusterPlan:
      type: object
      required: [name, pieces]
      properties:
        cost: {$ref: "#/components/schemas/Cost"}
        name: {type: string}
        subscriptionID: {type: string}
        location: {type: string}
        request:
          type: object
          description: How the request in force would change. It is left out if that would stay as it is.
          required: [action]
          properties:
            action: {type: string, enum: [create, change, delete]}
            fields: {type: array, items: {$ref: "#/components/schemas/FieldChange"}}
        pieces: {type: array, items: {$ref: "#/components/schemas/Change"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Change:
      type: object
      required: [key, kind, id, action, exists]
      properties:
        key: {type: string}
        kind: {type: string}
        id: {type: string}
        action: {type: string, enum: [none, create, change, delete, retain]}
        exists: {type: boolean}
        busy: {type: boolean}
        fields: {type: array, items: {$ref: "#/components/schemas/FieldChange"}}
        writes: {type: array, items: {$ref: "#/components/schemas/Write"}}
        obstacle: {$ref: "#/components/schemas/Fault"}
        unreadable: {type: boolean, description: A drift check could not read the resource. The obstacle says why.}
        disruptive: {type: boolean, description: The change can cut live traffic.}
        stops: {type: array, items: {type: string}, description: What a disruptive change stops.}
        pool: {type: string}
        theirs: {type: boolean}
        leaving: {type: boolean}
        needs: {type: array, items: {type: string}}
        ranges: {type: array, items: {type: string}}
    FieldChange:
      type: object
      required: [field]
      properties:
        field: {type: string}
        from: {type: string}
        to: {type: string}
    Write:
      type: object
      required: [method, id]
      properties:
        method: {type: string}
        id: {type: string}
    Addresses:
      type: object
      required: [pools, vnets]
      properties:
        pools: {type: array, items: {$ref: "#/components/schemas/AddressPool"}}
        vnets: {type: array, items: {$ref: "#/components/schemas/VNetAddresses"}}
        unread: {type: array, items: {$ref: "#/components/schemas/Unread"}}
    Unread:
      type: object
      description: A subscription whose VNets could not be listed.
      required: [reason]
      properties:
        subscriptionID: {type: string, description: "Left out if the subscriptions themselves could not be listed."}
        reason: {type: string}
    LiveRange:
      type: object
      required: [vnet, prefix]
      properties:
        vnet: {type: string}
        prefix: {type: string}
    Imported:
      type: object
      required: [yaml, request]
      properties:
        yaml: {type: string, description: "The request as a file, with comments."}
        request: {type: object, description: "The same as a JSON file; see schemas/cluster.json."}
        guesses: {type: array, items: {type: string}, description: "What could not be told from Azure."}
        leftOut: {type: array, items: {type: string}}
        changes: {type: array, items: {type: string}, description: "What applying it would do besides adding owner tags."}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}, description: "Why it would be rejected."}
        warnings: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Survey:
      type: object
      required: [subscriptions, vnets]
      properties:
        subscriptions: {type: array, items: {type: string}}
        vnets: {type: array, items: {$ref: "#/components/schemas/DiscoveredVNet"}}
        unread: {type: array, items: {$ref: "#/components/schemas/Unread"}}
    DiscoveredVNet:
      type: object
      required: [id, location, cidrBlocks, subnets, owner]
      properties:
        id: {type: string}
        location: {type: string}
        cidrBlocks: {type: array, items: {type: string}}
        subnets: {type: integer}
        owner: {type: string, enum: [managed, forgotten, lost, other-installation, cluster-api, unmanaged]}
        cluster: {type: string, description: "The cluster that state or its tags name."}
        installation: {type: string}
        usedBy: {type: array, items: {type: string}, description: "Clusters that are in it without managing it."}
        looksLike: {type: string, enum: [self-managed, aks]}
        evidence: {type: string}
        overlaps:
          type: array
          items:
            type: object
            required: [prefix, count, with]
            properties:
              prefix: {type: string}
              count: {type: integer}
              with: {type: array, items: {$ref: "#/components/schemas/LiveRange"}, description: "The first five."}
    AddressPool:
      type: object
      required: [name, usage, held]
      properties:
        live: {type: array, items: {$ref: "#/components/schemas/LiveRange"}, description: "Ranges of VNets that no cluster has."}
        name: {type: string}
        cidrBlocks: {type: array, items: {type: string}}
        exclude: {type: array, items: {type: string}}
        ipamPoolID: {type: string}
        usage: {$ref: "#/components/schemas/Usage"}
        held: {type: array, items: {$ref: "#/components/schemas/Held"}}
        reserved:
          type: array
          description: The other parts that cannot be allocated.
          items:
            type: object
            required: [prefix, reason, label]
            properties:
              prefix: {type: string}
              reason: {type: string, enum: [excluded, kubernetes, azure, ipam]}
              label: {type: string, description: "The reason in words."}
    Held:
      type: object
      required: [cluster, name]
      properties:
        cluster: {type: string}
        name: {type: string, description: "A digest of the VNet's id."}
        vnet: {type: string, description: "The VNet's id, if state or the scan of Azure gave it."}
        prefix: {type: string}
        shared: {type: boolean, description: "The range was written or found, not allocated."}
    VNetAddresses:
      type: object
      required: [id, clusters, cidrBlocks, subnets, usage]
      properties:
        id: {type: string}
        clusters: {type: array, items: {type: string}}
        cidrBlocks: {type: array, items: {type: string}}
        subnets: {type: array, items: {$ref: "#/components/schemas/SubnetRange"}}
        usage: {$ref: "#/components/schemas/Usage"}
        live: {type: boolean, description: "It was read from Azure, so subnets that no cluster uses are listed."}
        unread: {type: string, description: "Why that read failed."}
    SubnetRange:
      type: object
      required: [name, prefix]
      properties:
        name: {type: string}
        prefix: {type: string}
        clusters: {type: array, items: {type: string}, description: "Those that use it."}
        theirs: {type: boolean, description: "No cluster made it."}
        leaving: {type: boolean}
        role: {type: string, enum: [control-plane, node, cluster, bastion, pod, api-server, app-gateway, app-gateway-for-containers, virtual-node, other]}
        zone: {type: string}
        pool: {type: string}
        capacity: {type: integer}
        needed: {type: integer}
        inUse: {type: integer, description: "How many Azure counts as taken, if it was read."}
    Usage:
      type: object
      required: [used]
      properties:
        used: {type: number, description: "From 0 to 1, of the fuller address family."}
        free: {type: array, items: {type: string}}
        largest: {type: string}
        freeAddresses: {type: integer, description: "The IPv4 addresses in the free blocks."}
        unknown: {type: boolean, description: "Azure could not be read. Then used is a lower bound, and nothing is called free."}
    Receipt:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Queued"}}
    Queued:
      type: object
      required: [type]
      properties:
        type: {type: string}
        cluster: {type: string}
        pool: {type: string}
        run: {type: string}

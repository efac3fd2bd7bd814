# Every key of the first release. Later releases must load this file as it is.
name: update-order
title: Update an order
description: Changes a café order
version: 1.10
category: orders
tags: [shop, write]
hints: [idempotent]
requires_approval: true
deprecated: true
deprecation_message: Use replace-order.
public_env: [REGION]
x-text: &text
  type: string
  description: Some text
parameters:
  shop: {<<: *text, required: true, pattern: '^[a-z]+$'}
  id: {<<: *text, required: true, allow_slash: true}
  note:
    <<: *text
    validation: {minLength: 1, maxLength: 80}
  size: {type: integer, default: 2, min: 1, max: 3}
  milk: {type: string, enum: [yes, no, 007], default: no}
  extras: {type: array, items: {type: string}, maxItems: 3, explode: true}
  address:
    type: object
    properties:
      city: {type: string, required: true}
execution:
  type: http
  method: patch
  url: https://{shop}.example.com/{REGION}/orders/{id}?v=2
  query_params:
    extra: '{extras}'
  headers:
    X-Version: 2027-01-04
  parameter_encoding:
    - {source: [size, milk], target: packed, encoding: json_compact}
  body:
    note: '{note}'
    address: '{address}'
    packed: '{packed}'
  timeout_ms: 5000
authentication: {type: api_key, location: header, name: X-Key, secret_env_var: SHOP_KEY, required: true}
output_schema:
  type: object
  max_response_size: 1000
  properties:
    id: {type: string, description: The order}
error_handling: {retry: 2, backoff_type: linear, initial_delay_ms: 10, max_delay_ms: 100, retry_on_status: [503]}
rate_limiting: {enabled: true, requests_per_second: 5, requests_per_minute: 60, burst_size: 5, quota_per_hour: 600}
examples:
  - name: Small
    params: {shop: north, id: 7, size: 1}
---
name: count-lines
description: Counts lines
parameters:
  text: {type: string, required: true}
  mode: {type: string, allow_dash: true}
  width: {type: integer}
execution:
  type: command
  command: wc
  args: ['{mode}', [--width, '{width}']]
  stdin: '{text}'
  env: {LC_ALL: C}
  cwd: data
  timeout: 5s
---
name: add
description: Adds
parameters:
  a: {type: number}
execution: {type: function, code: ./add.ts}

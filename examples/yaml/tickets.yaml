# Two tools for a service of your own. Set TICKETS_URL and TICKETS_TOKEN.
name: create-ticket
description: Opens a support ticket
version: 1.0
parameters:
  title:
    type: string
    description: One line that says what is wrong
    required: true
    maxLength: 120
  priority:
    type: string
    description: How soon it needs an answer
    enum: [low, normal, urgent]
    default: normal
  labels:
    type: array
    description: Labels to attach
    items: {type: string}
execution:
  type: http
  method: POST
  url: '{TICKETS_URL}/tickets'
  body:
    title: '{title}'
    priority: '{priority}'
    labels: '{labels}'
authentication:
  type: bearer
  secret_env_var: TICKETS_TOKEN
rate_limiting:
  requests_per_minute: 30
---
name: delete-ticket
description: Deletes a ticket for good
requires_approval: true
parameters:
  id:
    type: string
    description: The ticket's ID
    required: true
execution:
  type: http
  method: DELETE
  url: '{TICKETS_URL}/tickets/{id}'
authentication:
  type: bearer
  secret_env_var: TICKETS_TOKEN

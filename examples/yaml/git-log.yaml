# A command. There is no shell, so each item of args is one argument.
name: git-log
description: Lists the latest commits of the current repository
hints: [readonly]
parameters:
  count:
    type: integer
    description: How many commits to list
    default: 10
    min: 1
  author:
    type: string
    description: Only commits whose author matches this
  path:
    type: string
    description: Only commits that touch this file or folder
execution:
  type: command
  command: git
  args:
    - log
    - --oneline
    - '--max-count={count}'
    - ['--author', '{author}'] # dropped together when there is no author
    - '--'
    - '{path}'
  timeout: 10s

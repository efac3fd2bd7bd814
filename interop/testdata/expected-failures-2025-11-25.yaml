# What the conformance suite asks for that a registry of tools cannot express.
server:
  - resources-read-text # resources are not tools
  - resources-read-binary # resources are not tools
  - resources-templates-read # resources are not tools
  - resources-subscribe # resources are not tools
  - resources-unsubscribe # resources are not tools
  - prompts-get-simple # prompts are not tools
  - prompts-get-with-args # prompts are not tools
  - prompts-get-embedded-resource # prompts are not tools
  - prompts-get-with-image # prompts are not tools
  - completion-complete # completion is for the arguments of prompts and resources
  - tools-call-with-logging # logging: a handler reports progress, and cannot send log messages
  - tools-call-sampling # sampling: a handler cannot call the client's model
  - tools-call-elicitation # free-form elicitation: a registry asks only for approval
  - elicitation-sep1034-defaults # free-form elicitation: a registry asks only for approval
  - elicitation-sep1330-enums # free-form elicitation: a registry asks only for approval

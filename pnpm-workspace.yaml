packages:
  - packages/*
  - deploy
  - examples
  - test

allowBuilds:
  protobufjs: false

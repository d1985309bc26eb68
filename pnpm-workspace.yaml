packages:
  - packages/*
  - deploy
  - test

allowBuilds:
  protobufjs: false

packages:
  - packages/*
  - deploy
  - test

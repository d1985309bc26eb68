import { type Cancel, FORMAT, type NodeStatus, OLD_NODE_SEEN, type SharedValues } from "@herdcall/core";
import { type Entry, FORMAT_VERSION, HerdcallError } from "@herdcall/protocol";
import { z } from "zod";

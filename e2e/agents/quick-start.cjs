// An agent under test lives for a few seconds, which is too short to gain from optimising its WebAssembly.
require("v8").setFlagsFromString("--liftoff-only --no-wasm-tier-up --no-wasm-dynamic-tiering");

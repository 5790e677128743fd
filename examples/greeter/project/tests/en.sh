#!/bin/sh
[ "$(./greet Ada)" = "Hello, Ada!" ]

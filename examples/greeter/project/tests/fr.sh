#!/bin/sh
[ "$(./greet --lang fr Ada)" = "Bonjour, Ada!" ]

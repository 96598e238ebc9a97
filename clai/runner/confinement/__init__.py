"""Has the Linux kernel hold a command to reading. A guard against mistakes, not against hostile programs."""

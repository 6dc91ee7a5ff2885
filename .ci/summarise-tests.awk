# Reads the output of `go test -v`, which alone says why a test skipped. Prints
# each package's closing line, the output of tests that did not pass, and at
# the end what was not installed.

/^=== (RUN|CONT|NAME|PAUSE) / { test = $3; next }

/^ *--- (PASS|SKIP): / {
	quiet[$3] = 1
	test = ""
	if ($2 == "SKIP:" && ($3 in lacks) && !skipped[lacks[$3]]++)
		missing[++missingCount] = lacks[$3]
	next
}

/^ *--- FAIL: / { test = "" }

/^(ok  |FAIL|\?   )\t/ {
	if ($1 == "FAIL")
		printKept()
	keptCount = 0
	split("", quiet)
	split("", lacks)
	test = ""
	if ($1 != "?")
		print
	fflush()
	next
}

/^PASS$/ { next }

{
	if (at = index($0, "not installed: "))
		lacks[test] = substr($0, at)
	kept[++keptCount] = $0
	owner[keptCount] = test
}

# Build errors come before the packages that they break, so they cannot wait.
/^# / || /^[^ \t]+\.(go|c|h):[0-9]+/ { print; keptCount-- }

END {
	printKept()
	if (missingCount)
		print "\nSome tests were skipped:"
	for (i = 1; i <= missingCount; i++)
		printf "  %s (%d skipped)\n", missing[i], skipped[missing[i]]
}

function printKept(i) {
	for (i = 1; i <= keptCount; i++)
		if (!(owner[i] in quiet))
			print kept[i]
}

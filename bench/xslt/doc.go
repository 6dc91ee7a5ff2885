// Package xslt compares Harvest's XSLT engine with Saxon-HE and libxslt.
//
// HARVEST_XSLT_CORPUS names a folder of crosswalks. Each has NAME/main.xsl,
// NAME/records/*.xml, and perhaps NAME/rejects/*.xml for records that make the
// stylesheet fail. Those under set-aside/ are not to be tuned for, and are timed
// only with -set-aside. HARVEST_SAXON_JAR lists Saxon's jars, with colons between.
//
//	go test ./bench/xslt                          # is the output the same as Saxon's?
//	go test ./bench/xslt -run '^$' -bench Peers   # records per CPU-second, as a table
//	go test ./bench/xslt -run '^$' -bench Program # the transform-xsl program
//	go test ./bench/xslt -run '^$' -bench Growth  # ten times the input
//	go test ./bench/xslt -run '^$' -bench Engine  # Harvest alone, for profiles
//
// The flag -only selects crosswalks. The benchmarks need Linux, a JDK, and the
// machine to themselves.
package xslt

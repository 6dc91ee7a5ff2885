// Package xslt compares Harvest's XSLT engine with Saxon-HE and libxslt.
//
// HARVEST_XSLT_CORPUS names a folder of crosswalks. Each has NAME/main.xsl,
// NAME/records/*.xml, and perhaps NAME/rejects/*.xml for records that make the
// stylesheet fail. Those under set-aside/ are not to be tuned for, and are timed
// only with -set-aside. HARVEST_SAXON_JAR lists Saxon's jars, with colons between.
//
// The test checks that the output is the same as Saxon's. Run a benchmark by
//
//	go test ./bench/xslt -run '^$' -timeout 1h -benchtime 1x -bench NAME
//
// where NAME is one of these:
//
//	Peers          records per CPU-second of all the engines, as a table
//	Program        transform-xsl against Saxon, and two threads against one
//	Footprint      its time to the first result, and its peak memory
//	LargeDocument  the peak memory for one large document
//	Growth         the time for ten times the input
//	Engine         Harvest alone, for profiles (with a longer -benchtime)
//	Compile        the same for compiling
//
// The flag -only selects crosswalks. The benchmarks need Linux, a JDK, and the
// machine to themselves.
package xslt

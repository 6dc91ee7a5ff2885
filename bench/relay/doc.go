// Package relay measures how fast persistent 4 KB messages are taken from one
// ActiveMQ queue and sent on to another: by Harvest, and by a Java client that
// handles one message at a time on four threads, as the Java loader does.
//
//	go test ./bench/relay -bench . -benchtime 1x
//
// Both use one broker with deploy/activemq.xml. It needs a JDK, and the machine to itself.
package relay

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.jms.BytesMessage;
import javax.jms.Connection;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.apache.activemq.ActiveMQConnectionFactory;

/**
 * Usage: Relay URL BATCH (FROM TO COUNT)...
 *
 * Relays COUNT messages for each triple, and prints the nanoseconds from the
 * start to the last commit. Each BATCH messages are one transaction, which
 * gives the guarantee that Harvest gives: nothing lost or doubled in a crash.
 */
public class Relay {
    private static final int THREADS = 4;
    private static int batch;

    public static void main(String[] args) throws Exception {
        ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(args[0]);
        batch = Integer.parseInt(args[1]);
        for (int i = 2; i < args.length; i += 3) {
            System.out.println(run(factory, args[i], args[i + 1], Integer.parseInt(args[i + 2])));
        }
    }

    private static long run(ActiveMQConnectionFactory factory, String from, String to, int count) throws Exception {
        AtomicInteger left = new AtomicInteger(count);
        List<Callable<Long>> workers = Collections.nCopies(THREADS, () -> relay(factory, from, to, left));
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        try {
            long start = System.nanoTime();
            long end = start;
            for (Future<Long> lastCommit : pool.invokeAll(workers)) {
                end = Math.max(end, lastCommit.get());
            }
            return end - start;
        } finally {
            pool.shutdown();
        }
    }

    private static long relay(ActiveMQConnectionFactory factory, String from, String to, AtomicInteger left)
            throws JMSException {
        Connection connection = factory.createConnection();
        try {
            Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
            MessageConsumer consumer = session.createConsumer(session.createQueue(from));
            MessageProducer producer = session.createProducer(session.createQueue(to));
            producer.setDeliveryMode(DeliveryMode.PERSISTENT);
            connection.start();
            long lastCommit = System.nanoTime();
            int uncommitted = 0;
            while (left.get() > 0) {
                BytesMessage message = (BytesMessage) consumer.receive(uncommitted > 0 ? 2 : 100);
                if (message != null) {
                    producer.send(message);
                    uncommitted++;
                }
                if (uncommitted == batch || message == null && uncommitted > 0) {
                    session.commit();
                    lastCommit = System.nanoTime();
                    left.addAndGet(-uncommitted);
                    uncommitted = 0;
                }
            }
            return lastCommit;
        } finally {
            connection.close();
        }
    }
}

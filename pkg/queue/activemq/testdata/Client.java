import javax.jms.BytesMessage;
import javax.jms.Connection;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Usage: Client URL FROM TO. Prints one message of FROM, then sends a text message to TO. */
public class Client {
    public static void main(String[] args) throws Exception {
        Connection connection = new ActiveMQConnectionFactory(args[0]).createConnection();
        try {
            connection.start();
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);

            BytesMessage in = (BytesMessage) session.createConsumer(session.createQueue(args[1])).receive(60_000);
            System.out.println(in.getStringProperty("rmap.harvest.record.id"));
            System.out.println(in.getLongProperty("rmap.harvest.record.date"));
            System.out.println(in.getStringProperty("Content-Type"));
            System.out.println(in.getBodyLength() + " bytes, delivery mode " + in.getJMSDeliveryMode());

            TextMessage out = session.createTextMessage("caf\u00e9 \ud83d\ude00 \u0000 \u65e5");
            out.setStringProperty("rmap.harvest.record.id", "urn:caf\u00e9");
            out.setLongProperty("rmap_DOT_harvest_DOT_record_DOT_date", 1767323045006L);
            out.setStringProperty("Content_HYPHEN_Type", "text/plain");
            out.setStringProperty("CamelFileName", "a.xml");
            out.setStringProperty("JMSXGroupID", "group");
            MessageProducer producer = session.createProducer(session.createQueue(args[2]));
            producer.send(out);
        } finally {
            connection.close();
        }
    }
}

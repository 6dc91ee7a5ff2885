import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.SaxonApiException;
import net.sf.saxon.s9api.XsltTransformer;
import net.sf.saxon.value.DateTimeValue;

/**
 * Serves the requests of peer_test.go with Saxon. The arguments are the current dateTime and the
 * base output URI. Each stylesheet is compiled once, and has one transformer that is reused.
 */
public class SaxonOracle {
  private static final Processor processor = new Processor(false);
  private static final Map<String, XsltTransformer> transformers = new HashMap<>();
  private static final PrintStream out = new PrintStream(new BufferedOutputStream(System.out));
  private static final ByteArrayOutputStream principal = new ByteArrayOutputStream();
  private static final Map<String, ByteArrayOutputStream> results = new LinkedHashMap<>();
  private static ZonedDateTime now;
  private static String outputURI;

  public static void main(String[] args) throws Exception {
    refuseNetwork();
    now = ZonedDateTime.parse(args[0]);
    outputURI = args[1];
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String request; (request = requests.readLine()) != null; ) {
      try {
        serve(request.split("\t"));
      } catch (SaxonApiException e) {
        String code = e.getErrorCode() == null ? "unknown" : e.getErrorCode().getLocalName();
        frame("error", code + " " + e.getMessage());
      }
      frame("end", "");
      out.flush();
    }
  }

  private static void serve(String[] request) throws Exception {
    long millis = Long.parseLong(request[0]);
    XsltTransformer t = transformer(request[1]);
    List<byte[]> records = new ArrayList<>();
    for (int i = 2; i < request.length; i++) {
      records.add(Files.readAllBytes(Path.of(request[i])));
    }
    if (millis == 0) {
      transform(t, records.get(0));
      results.forEach((uri, body) -> frame(uri, body.toByteArray()));
      return;
    }
    long count = 0, before = cpuNanos(), end = System.nanoTime() + millis * 1_000_000;
    do {
      for (byte[] record : records) {
        transform(t, record);
      }
      count += records.size();
    } while (System.nanoTime() < end);
    frame("rate", Double.toString(count * 1e9 / (cpuNanos() - before)));
  }

  /** Counts this thread and the serial garbage collector, but not the JIT compiler. */
  private static long cpuNanos() {
    long nanos = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      nanos += collector.getCollectionTime() * 1_000_000;
    }
    return nanos;
  }

  private static XsltTransformer transformer(String stylesheet) throws Exception {
    XsltTransformer t = transformers.get(stylesheet);
    if (t == null) {
      t = processor.newXsltCompiler().compile(new StreamSource(new File(stylesheet))).load();
      t.getUnderlyingController().setCurrentDateTime(DateTimeValue.fromZonedDateTime(now));
      t.setMessageListener((message, code, terminate, place) -> {});
      t.setResultDocumentHandler(uri -> processor.newSerializer(
          results.computeIfAbsent(uri.toString(), key -> new ByteArrayOutputStream())));
      transformers.put(stylesheet, t);
    }
    return t;
  }

  private static void transform(XsltTransformer t, byte[] record) throws SaxonApiException {
    principal.reset();
    results.clear();
    results.put(outputURI, principal);
    t.setSource(new StreamSource(new ByteArrayInputStream(record)));
    t.setDestination(processor.newSerializer(principal));
    t.setBaseOutputURI(outputURI);
    t.transform();
  }

  private static void frame(String name, String body) {
    frame(name, body.getBytes(StandardCharsets.UTF_8));
  }

  private static void frame(String name, byte[] body) {
    out.writeBytes((body.length + " " + name + "\n").getBytes(StandardCharsets.UTF_8));
    out.writeBytes(body);
  }

  /** Makes every URL but a local one fail to open, be it a DTD's or a document's. */
  private static void refuseNetwork() {
    URLStreamHandler refuse = new URLStreamHandler() {
      @Override
      protected URLConnection openConnection(URL url) throws IOException {
        throw new IOException("the network is not to be used: " + url);
      }
    };
    URL.setURLStreamHandlerFactory(protocol -> protocol.matches("file|jar|jrt") ? null : refuse);
    try {
      processor.getUnderlyingConfiguration()
          .setConfigurationProperty("http://saxon.sf.net/feature/allowedProtocols", "file,jar");
    } catch (IllegalArgumentException e) {
      // Before version 10, Saxon has no such setting, and opens everything through URL.
    }
  }
}

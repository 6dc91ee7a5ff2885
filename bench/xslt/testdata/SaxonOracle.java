import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.charset.StandardCharsets;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.xml.transform.stream.StreamSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.SaxonApiException;
import net.sf.saxon.s9api.XsltExecutable;
import net.sf.saxon.s9api.XsltTransformer;
import net.sf.saxon.value.DateTimeValue;

/**
 * Runs many transformations in one JVM. The arguments are the current dateTime and the base
 * output URI. Each line of input has a stylesheet's path, a tab and a record's path. For each,
 * the output has frames of the form "LENGTH NAME\nBYTES": one for each result, named by its URI,
 * or one named "error"; then one named "end".
 */
public class SaxonOracle {
  private static final Processor processor = new Processor(false);
  private static final Map<String, XsltExecutable> compiled = new HashMap<>();
  private static final PrintStream out = new PrintStream(new BufferedOutputStream(System.out));

  public static void main(String[] args) throws Exception {
    refuseNetwork();
    ZonedDateTime now = ZonedDateTime.parse(args[0]);
    var jobs = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String job; (job = jobs.readLine()) != null; ) {
      String[] paths = job.split("\t");
      try {
        transform(paths[0], paths[1], now, args[1]).forEach((uri, body) -> frame(uri, body.toByteArray()));
      } catch (SaxonApiException e) {
        String code = e.getErrorCode() == null ? "unknown" : e.getErrorCode().getLocalName();
        frame("error", (code + " " + e.getMessage()).getBytes(StandardCharsets.UTF_8));
      }
      frame("end", new byte[0]);
    }
    out.flush();
  }

  private static Map<String, ByteArrayOutputStream> transform(
      String stylesheet, String record, ZonedDateTime now, String outputURI) throws Exception {
    if (!compiled.containsKey(stylesheet)) {
      compiled.put(stylesheet, processor.newXsltCompiler().compile(new StreamSource(new File(stylesheet))));
    }
    Map<String, ByteArrayOutputStream> results = new LinkedHashMap<>();
    XsltTransformer t = compiled.get(stylesheet).load();
    t.getUnderlyingController().setCurrentDateTime(DateTimeValue.fromZonedDateTime(now));
    t.setSource(new StreamSource(new File(record)));
    t.setDestination(processor.newSerializer(open(results, outputURI)));
    t.setBaseOutputURI(outputURI);
    t.setResultDocumentHandler(uri -> processor.newSerializer(open(results, uri.toString())));
    t.transform();
    return results;
  }

  private static ByteArrayOutputStream open(Map<String, ByteArrayOutputStream> results, String uri) {
    return results.computeIfAbsent(uri, key -> new ByteArrayOutputStream());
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

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/** Reads a file of cases, each a writer, a reader and messages, and writes what Java makes of them. */
public class AvroOracle {
  static final ObjectMapper JSON = new ObjectMapper();
  static final HexFormat HEX = HexFormat.of();

  /** A list of the value in Avro's JSON encoding, or null if the reader cannot take it. */
  static String decode(Schema writer, Schema reader, byte[] message) {
    try {
      var decoder = DecoderFactory.get().binaryDecoder(message, null);
      Object value = new GenericDatumReader<>(writer, reader).read(null, decoder);
      var text = new ByteArrayOutputStream();
      Schema list = Schema.createArray(reader); // alone, a record with no data is not written
      var encoder = EncoderFactory.get().jsonEncoder(list, text);
      new GenericDatumWriter<>(list).write(List.of(value), encoder);
      encoder.flush();
      return text.toString(StandardCharsets.UTF_8);
    } catch (Exception refusal) {
      return null;
    }
  }

  static void answer(JsonNode question, ObjectNode answer) throws Exception {
    Schema writer = new Schema.Parser().parse(question.get("writer").asText());
    Schema reader = new Schema.Parser().parse(question.get("reader").asText());
    answer.put("canonical", SchemaNormalization.toParsingForm(reader));
    answer.put("crc64", HEX.toHexDigits(SchemaNormalization.parsingFingerprint64(reader)));
    answer.put("md5", HEX.formatHex(SchemaNormalization.parsingFingerprint("MD5", reader)));
    answer.put("sha256", HEX.formatHex(SchemaNormalization.parsingFingerprint("SHA-256", reader)));
    var verdict = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType();
    answer.put("compatible", verdict == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE);
    ArrayNode written = answer.putArray("written");
    ArrayNode read = answer.putArray("read");
    for (JsonNode message : question.get("messages")) {
      written.add(decode(writer, writer, HEX.parseHex(message.asText())));
      read.add(decode(writer, reader, HEX.parseHex(message.asText())));
    }
  }

  public static void main(String[] arguments) throws Exception {
    ArrayNode answers = JSON.createArrayNode();
    for (JsonNode question : JSON.readTree(Path.of(arguments[0]).toFile())) {
      answer(question, answers.addObject());
    }
    Files.write(Path.of(arguments[1]), JSON.writeValueAsBytes(answers));
  }
}

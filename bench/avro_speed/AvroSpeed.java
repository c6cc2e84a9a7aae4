import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Java's side of bench/registry.py; see speed.c. It gets its fast reader, reuses its objects, and is
 * not charged for the threads that compile and collect garbage. The first rounds warm it up.
 */
public class AvroSpeed {
  static final int ROUNDS = 12;
  static long sum;

  static int parseAll(List<String> texts) {
    for (String text : texts) {
      sum += SchemaNormalization.parsingFingerprint64(new Schema.Parser().parse(text));
    }
    return texts.size();
  }

  static int decodeAll(GenericDatumReader<GenericRecord> reader, byte[] input) throws Exception {
    ByteBuffer lengths = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
    BinaryDecoder decoder = null;
    GenericRecord record = null;
    int count = 0;
    for (int at = 0; at < input.length; count++) {
      int size = lengths.getInt(at);
      decoder = DecoderFactory.get().binaryDecoder(input, at + 4, size, decoder);
      record = reader.read(record, decoder);
      sum += (Long) record.get(0);
      at += 4 + size;
    }
    return count;
  }

  static Callable<Integer> work(String[] arguments) throws Exception {
    Path path = Path.of(arguments[arguments.length - 1]);
    if (arguments[1].equals("parse")) {
      List<String> texts = Files.readAllLines(path);
      return () -> parseAll(texts);
    }
    byte[] input = Files.readAllBytes(path);
    var reader =
        new GenericDatumReader<GenericRecord>(
            new Schema.Parser().parse(arguments[2]),
            new Schema.Parser().parse(arguments[3]),
            new GenericData().setFastReaderEnabled(true));
    return () -> decodeAll(reader, input);
  }

  static double cpuSeconds() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() * 1e-9;
  }

  public static void main(String[] arguments) throws Exception {
    Callable<Integer> work = work(arguments);
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
      double start = cpuSeconds();
      double done = 0;
      do {
        sum = 0;
        done += work.call();
      } while (cpuSeconds() - start < Double.parseDouble(arguments[0]));
      best = Math.max(best, done / (cpuSeconds() - start));
    }
    System.out.println(Math.round(best) + " " + Long.toUnsignedString(sum));
  }
}

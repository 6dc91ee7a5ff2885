<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:template match="b[last()] | b[position() mod 2 = 0] | b[@x][3]">.</xsl:template>
</xsl:stylesheet>

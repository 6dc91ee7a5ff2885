<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:variable name="rows" select="a/b"/>
  <xsl:template match="b">
    <xsl:value-of select="count($rows[@x = current()/@x])"/>
  </xsl:template>
</xsl:stylesheet>

<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:variable name="table">
    <xsl:copy-of select="a/b"/>
  </xsl:variable>
  <xsl:template match="b">
    <xsl:value-of select="count($table/b[@x = current()/@x])"/>
  </xsl:template>
</xsl:stylesheet>

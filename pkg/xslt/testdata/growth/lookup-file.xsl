<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:variable name="table" select="document('table.xml')/a"/>
  <xsl:template match="b">
    <xsl:variable name="x" select="@x"/>
    <xsl:value-of select="count($table/b[@x = $x])"/>
  </xsl:template>
</xsl:stylesheet>
